FROM node:24-slim AS build
WORKDIR /app
COPY . .
# Installing builds dist/.
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/schema schema
COPY --from=build /app/dist dist
RUN chmod +x dist/cli/bin.js && ln -s /app/dist/cli/bin.js /usr/local/bin/shelfgate

USER node
# Without DATABASE_URL, the embedded database is kept in the working directory.
WORKDIR /home/node
ENV NODE_ENV=production HOST=0.0.0.0 PORT=4000
EXPOSE 4000
HEALTHCHECK --interval=10s --start-period=30s \
  CMD node --eval "fetch('http://127.0.0.1:' + process.env.PORT + '/ready').then((reply) => process.exit(reply.ok ? 0 : 1))"
ENTRYPOINT ["shelfgate"]
CMD ["serve"]
