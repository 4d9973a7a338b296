import { type ConstDirectiveNode, GraphQLScalarType, Kind, parse, print, visit } from 'graphql';
import { Refusal } from '../domain/errors.ts';
import { type DeferringInfo, listOf } from './deferred-reads.ts';
import type { NodeType } from './node-ids.ts';
import { nodeReads } from './resolvers/lookups.ts';
import { typeOfNode } from './resolvers/product.ts';
import type { Context } from './session.ts';
import { typeDefs } from './type-defs.ts';

const entities = ['Product', 'Variant'];
/** Types that other subgraphs are likely to have too. Composition refuses that unless each says so. */
const valueTypes = ['Money', 'PriceRange', 'Image', 'Attribute', 'SelectedOption', 'PageInfo', 'UserError'];

const link =
  'extend schema @link(url: "https://specs.apollo.dev/federation/v2.3", import: ["@key", "@shareable"])';

function directivesOf(text: string): readonly ConstDirectiveNode[] {
  const [definition] = parse(`scalar Holder ${text}`).definitions;
  return (definition?.kind === Kind.SCALAR_TYPE_DEFINITION && definition.directives) || [];
}

function withFederationDirectives(): string {
  const [key, shareable] = [directivesOf('@key(fields: "key")'), directivesOf('@shareable')];
  const document = visit(parse(typeDefs), {
    ObjectTypeDefinition: (type) => {
      if (entities.includes(type.name.value)) return { ...type, directives: key };
      return valueTypes.includes(type.name.value) ? { ...type, directives: shareable } : undefined;
    },
    FieldDefinition: (field) =>
      field.name.value === 'node' && field.arguments?.length
        ? { ...field, directives: shareable }
        : undefined,
  });
  return `${link}\n\n${print(document)}\n`;
}

let sdl: string | undefined;

/** The schema as an Apollo Federation 2 subgraph, for composition. */
export function subgraphSdl(): string {
  sdl ??= withFederationDirectives();
  return sdl;
}

export const federationTypeDefs = `
"An entity's \`__typename\` and \`key\`."
scalar _Any

"What a federation router can fetch by key."
union _Entity = ${entities.join(' | ')}

"This subgraph."
type _Service {
  "Its schema, with the federation directives."
  sdl: String!
}

extend type Query {
  "For federation routers: entities in the order of their representations, with null where there is none."
  _entities("Up to 250." representations: [_Any!]!): [_Entity]!
  "For composing a supergraph."
  _service: _Service!
}
`;

function nodeOf(representation: unknown): { type: NodeType; key: string } {
  const { __typename: type, key } = representation as Record<string, unknown>;
  if ((type === 'Product' || type === 'Variant') && typeof key === 'string') return { type, key };
  throw new Refusal(
    'BAD_USER_INPUT',
    'A representation needs a `__typename` of Product or Variant, and a string `key`.',
  );
}

export const federationResolvers = {
  _Any: new GraphQLScalarType({ name: '_Any' }),
  _Entity: { __resolveType: typeOfNode },
  Query: {
    _entities: (
      _: unknown,
      { representations }: { representations: readonly unknown[] },
      { session }: Context,
      info: DeferringInfo,
    ) => listOf(nodeReads(session, representations.map(nodeOf)), info),
    _service: () => ({ sdl: subgraphSdl() }),
  },
};
