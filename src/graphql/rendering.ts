import {
  type DocumentNode,
  type FieldNode,
  type GraphQLResolveInfo,
  getNamedType,
  Kind,
  OperationTypeNode,
  type SelectionSetNode,
  TypeInfo,
  type VariableDefinitionNode,
  visit,
  visitWithTypeInfo,
} from 'graphql';
import { type CompiledQuery, compileQuery, isCompiledQuery } from 'graphql-jit';
import type { Product } from '../domain/product.ts';
import { type Bytes, toJsonBytes } from './bytes.ts';
import { after, type Eventually } from './eventually.ts';
import type { Operation } from './operation.ts';
import type { Rendition, Renditions } from './renditions.ts';
import { executableSchema } from './schema.ts';
import type { Context, Session } from './session.ts';

// Carts and pages seldom repeat whole, but their products do. So a compiled query selects `rendition` in
// place of a product's own fields. Its resolver runs those fields once for each product, on the ordinary
// resolvers, and the serializer splices the bytes in.

/** A placeholder's response key. A query that spells it must not be given placeholders. */
export const renditionKey = '__rendition';

/** Stands in a rewritten query where a product's selection was. */
interface Placeholder extends FieldNode {
  readonly replaces: SelectionSetNode;
  readonly renderer: Renderer;
}

/** The public schema with two fields that no client can name, since Yoga validates against the public one. */
const laneSchema = executableSchema(
  'scalar Rendition  extend type Product { rendition: Rendition }  extend type Query { given: Product }',
  {
    Query: { given: (product: Product) => product },
    Product: {
      rendition: (product: Product, _: unknown, context: Context, info: GraphQLResolveInfo) =>
        (info.fieldNodes[0] as Placeholder).renderer.render(product, context, info),
    },
  },
);

/** Undefined if graphql-jit cannot compile it. */
export function compile(document: DocumentNode, operationName?: string): CompiledQuery | undefined {
  const compiled = compileQuery(laneSchema, document, operationName, { disablingCapturingStackErrors: true });
  return isCompiledQuery(compiled) ? compiled : undefined;
}

const named = (value: string) => ({ kind: Kind.NAME, value }) as const;
const selecting = (...selections: SelectionSetNode['selections']) =>
  ({ kind: Kind.SELECTION_SET, selections }) as const;

interface Selection {
  readonly id: number;
  readonly query: CompiledQuery | undefined;
  /** The last request's view, since a request's products all have the same one. */
  last?: { readonly requestId: number; readonly view: string };
}

let selections = 0;

/** Renders the products of one query. */
class Renderer {
  /** The variables that are used below the root fields, and so may shape a product. */
  readonly variables = new Set<VariableDefinitionNode>();
  readonly #document: DocumentNode;
  readonly #renditions: Renditions;
  /** By the placeholders that were merged at one place in the answer. */
  readonly #selections = new Map<readonly FieldNode[], Selection>();

  constructor(document: DocumentNode, renditions: Renditions) {
    this.#document = document;
    this.#renditions = renditions;
  }

  render(product: Product, context: Context, info: GraphQLResolveInfo): Eventually<Rendition> {
    const { session } = context;
    // graphql-jit gives the coerced values themselves.
    const variables = info.variableValues as unknown as Record<string, unknown>;
    const selection = this.#selections.get(info.fieldNodes) ?? this.#compile(info.fieldNodes);
    if (selection.last?.requestId !== session.id) {
      selection.last = { requestId: session.id, view: this.#view(selection, session, variables) };
    }
    const kept = this.#renditions.of(selection.last.view);
    const known = kept.get(product);
    if (known) return known;

    const { reads } = session;
    const outcome = selection.query?.query(product, context, variables);
    // A field that reads something else, such as `views`, can change while the product does not.
    const isOfProductAlone = session.reads === reads;
    return after(outcome, (result) => {
      if (!result?.data || result.errors) throw new Error('A product could not be rendered.');
      const rendition = toJsonBytes(result.data.given);
      if (isOfProductAlone) this.#renditions.keep(kept, product, rendition);
      return rendition;
    });
  }

  #view({ id }: Selection, { tenant }: Session, variables: Record<string, unknown>): string {
    let view = `${id} ${tenant.currency} ${tenant.digits}`;
    for (const { variable } of this.variables) view += ` ${JSON.stringify(variables[variable.name.value])}`;
    return view;
  }

  #compile(placeholders: readonly FieldNode[]): Selection {
    const fields = (placeholders as Placeholder[]).flatMap(({ replaces }) => replaces.selections);
    const query = compile({
      kind: Kind.DOCUMENT,
      definitions: [
        {
          kind: Kind.OPERATION_DEFINITION,
          operation: OperationTypeNode.QUERY,
          variableDefinitions: [...this.variables],
          selectionSet: selecting({
            kind: Kind.FIELD,
            name: named('given'),
            selectionSet: selecting(...fields),
          }),
        },
        ...this.#document.definitions.filter(({ kind }) => kind === Kind.FRAGMENT_DEFINITION),
      ],
    });
    const selection = { id: selections++, query };
    this.#selections.set(placeholders, selection);
    return selection;
  }
}

/** The document must have no conditions left. */
export function withPlaceholders(
  document: DocumentNode,
  operation: Operation,
  renditions: Renditions,
): DocumentNode {
  const renderer = new Renderer(document, renditions);
  const types = new TypeInfo(laneSchema);
  const isBelowRoot = () => !['Query', undefined].includes(types.getParentType()?.name);
  return visit(
    document,
    visitWithTypeInfo(types, {
      Variable: ({ name }) => {
        const definition = operation.node.variableDefinitions?.find(
          (it) => it.variable.name.value === name.value,
        );
        if (definition && isBelowRoot()) renderer.variables.add(definition);
      },
      Field: {
        leave: (field) => {
          if (!field.selectionSet || getNamedType(types.getType())?.name !== 'Product') return undefined;
          const placeholder: Placeholder = {
            kind: Kind.FIELD,
            alias: named(renditionKey),
            name: named('rendition'),
            replaces: field.selectionSet,
            renderer,
          };
          return { ...field, selectionSet: selecting(placeholder) };
        },
      },
    }),
  );
}

/** As `JSON.stringify`, for the result of a query with placeholders. Response keys need no escaping. */
export function spliceRenditions(value: unknown): Bytes {
  if (typeof value !== 'object' || value === null) return toJsonBytes(value);
  if (renditionKey in value) return value[renditionKey] as Rendition;
  if (Array.isArray(value)) return `[${value.map(spliceRenditions).join(',')}]`;
  let members = '';
  for (const [key, member] of Object.entries(value)) {
    if (member !== undefined) members += `${members && ','}"${key}":${spliceRenditions(member)}`;
  }
  return `{${members}}`;
}
