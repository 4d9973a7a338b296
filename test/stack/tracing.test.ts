import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { client, secret, tokenFor } from '../support/gateway.ts';
import { spawnGateway } from '../support/processes.ts';
import { freePort, hasServers } from '../support/servers.ts';
import { createShop, oneLease, someProducts } from '../support/shop.ts';

const read = 'query Shelf($key: String) { product(key: $key) { name } }';
const callerSpan = '00f067aa0ba902b7';
const traceIdOf = (number) => String(number).padStart(32, 'a');
const inTrace = (number, flags = '01') => ({
  headers: { traceparent: `00-${traceIdOf(number)}-${callerSpan}-${flags}` },
});

async function startCollector() {
  const posts = [];
  const server = createServer(async (req, res) => {
    posts.push({ url: req.url, type: req.headers['content-type'], body: await buffer(req) });
    res.end();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return { posts, url: `http://127.0.0.1:${server.address().port}` };
}

const plain = (value) => value.arrayValue?.values.map(plain) ?? Object.values(value)[0];
const attributesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, plain(value)]));

async function serve(shop, env, options = {}) {
  const gateway = await spawnGateway(
    { DATABASE_URL: shop.database.url, JWT_SECRET: secret, ...env },
    options,
  );
  onTestFinished(() => gateway.stop());
  const token = await tokenFor('acme');
  return { ...gateway, token, query: client(gateway.url, token) };
}

describe.skipIf(!hasServers)('tracing', () => {
  test("each request joins its caller's trace, with its lane, its tiers and its own children", async () => {
    const products = someProducts(9, (number) => ({ key: `hidden${number}` }));
    const [shop, collector] = [await createShop({ products, withRedis: true }), await startCollector()];
    const { query, url, token, stop } = await serve(shop, {
      REDIS_URL: shop.redis.url,
      REDIS_TIMEOUT_MS: 5000,
      AUDIT_RATE: 0,
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
      OTEL_SERVICE_NAME: 'catalog',
      LOG_REQUESTS: 'true',
    });
    await query(read, { key: 'hidden1' }, inTrace(1));
    await shop.query(read, { key: 'hidden2' });
    await query(read, { key: 'hidden2' }, inTrace(2));
    for (let round = 0; round < 8; round++) await query(read, { key: 'hidden1' });
    await oneLease();
    await query(read, { key: 'hidden1' }, inTrace(3));
    const write = 'mutation { setPrices(input: { prices: [{ key: "hidden3", amount: "1" }] }) { replayed } }';
    await query(write, {}, inTrace(4));
    await client(url, 'hidden')(read, {}, inTrace(5));
    await query(read, { key: 'hidden4' }, inTrace(6, '00'));
    await Promise.all([
      query(read, { key: 'hidden1' }, inTrace(7)),
      query('{ products { totalCount } }', {}, inTrace(8)),
    ]);
    await query('query($n: Int) { products(first: $n) { totalCount } }', { n: 'hidden' }, inTrace(9));
    const { stderr } = await stop();

    const batches = collector.posts.flatMap(({ body }) => JSON.parse(body).resourceSpans);
    expect(attributesOf(batches[0].resource)['service.name']).toBe('catalog');
    const spans = batches.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans));
    const traced = (number) => {
      const all = spans.filter(({ traceId }) => traceId === traceIdOf(number));
      const [root, ...others] = all.filter(({ parentSpanId }) => parentSpanId === callerSpan);
      const children = all.filter(({ parentSpanId }) => parentSpanId === root.spanId);
      expect([root.name, others, children.length]).toEqual(['POST /graphql', [], all.length - 1]);
      return { ...attributesOf(root), children: [...new Set(children.map(({ name }) => name))].sort() };
    };
    expect(traced(1)).toMatchObject({
      'http.response.status_code': 200,
      'graphql.operation.name': 'Shelf',
      'shelfgate.tenant': 'acme',
      'shelfgate.lane': 'yoga',
      'shelfgate.tiers': ['postgres'],
      children: ['lease acquire', 'postgres lookup', 'redis'],
    });
    expect(traced(2)['shelfgate.tiers']).toEqual(['redis']);
    expect(traced(3)).toMatchObject({ 'shelfgate.lane': 'stored', children: ['lease acquire'] });
    expect(traced(4).children).toEqual(expect.arrayContaining(['lease outlast', 'postgres write']));
    expect(traced(5)).toMatchObject({
      'shelfgate.lane': 'refused',
      'shelfgate.error_code': 'UNAUTHENTICATED',
    });
    expect(spans.map(({ traceId }) => traceId)).not.toContain(traceIdOf(6));
    expect(traced(7).children).not.toContain('postgres optional');
    expect(traced(8).children).toContain('postgres optional');
    expect(traced(9)).toMatchObject({ 'http.response.status_code': 400, 'shelfgate.lane': 'yoga' });

    const lines = stderr.split('\n').filter((line) => line.includes('"msg":"Request"'));
    expect(lines).toHaveLength(17);
    expect(JSON.parse(lines[0])).toMatchObject({ status: 200, tenant: 'acme', traceId: traceIdOf(1) });
    for (const text of [JSON.stringify(batches), stderr]) {
      expect(text).not.toMatch(new RegExp(`hidden|${token.split('.')[2]}`));
    }
  });

  test('spans go as protobuf by default, and a collector that is down costs one log line', async () => {
    const [shop, collector] = [await createShop(), await startCollector()];
    const run = async (endpoint) => {
      const env = { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_TIMEOUT: 500 };
      const { query, stop } = await serve(shop, env);
      expect((await query(read, { key: 'none' }, inTrace(1))).status).toBe(200);
      return stop();
    };
    const [, unheard] = await Promise.all([run(collector.url), run(`http://127.0.0.1:${await freePort()}`)]);
    expect(collector.posts).toMatchObject([{ url: '/v1/traces', type: 'application/x-protobuf' }]);
    expect(collector.posts[0].body.includes(Buffer.from(traceIdOf(1), 'hex'))).toBe(true);
    expect([unheard.code, unheard.stderr.match(/Spans cannot be exported/g).length]).toEqual([0, 1]);
  });

  test('while it is off, no part of OpenTelemetry is loaded and no request is logged', async () => {
    const hook = `import { registerHooks } from 'node:module';
      registerHooks({ load(url, context, next) { console.error(url); return next(url, context); } });`;
    const bin = new URL('../../src/cli/bin.ts', import.meta.url).pathname;
    const command = [process.execPath, '--import', `data:text/javascript,${encodeURIComponent(hook)}`, bin];
    const { query, stop } = await serve(await createShop(), {}, { command });
    await query(read, { key: 'none' }, inTrace(1));
    const { stderr } = await stop();
    expect(stderr).toContain('tracing/observation.ts');
    expect(stderr).not.toMatch(/@opentelemetry|"msg":"Request"/);
  });
});
