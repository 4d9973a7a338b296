import type { CodegenConfig } from '@graphql-codegen/cli';

const config: CodegenConfig = {
  schema: 'schema/schema.graphql',
  generates: {
    'src/graphql/generated.ts': {
      plugins: ['typescript', 'typescript-resolvers'],
      config: {
        useTypeImports: true,
        enumsAsTypes: true,
        immutableTypes: true,
        disableDescriptions: true,
        scalars: { Decimal: 'string', DateTime: 'number' },
        contextType: './session.ts#Context',
        mappers: {
          Product: '../domain/product.ts#Product as ProductValue',
          Variant: '../domain/product.ts#ProductVariant',
          Facets: './connection.ts#ListFacets',
          ProductConnection: './connection.ts#Connection',
        },
      },
    },
  },
};

export default config;
