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
import type { CompiledQuery } from 'graphql-jit';
import { toJsonBytes } from '../graphql/bytes.ts';
import { DeferredRead, type DeferringInfo } from '../graphql/deferred-reads.ts';
import { after, all, type Eventually } from '../graphql/eventually.ts';
import type { Operation } from '../graphql/operation.ts';
import type { Context, Session } from '../graphql/session.ts';
import { Basis } from './basis.ts';
import { Rendition, type Renditions, type Subject, type View } from './renditions.ts';
import {
  cachedPartOf,
  compile,
  givenField,
  hasTwin,
  laneSchema,
  type Placeholder,
  type Renderable,
  twinOf,
} from './twins.ts';

type Values = Record<string, unknown>;
type Item = Renderable | DeferredRead<Renderable>;

const subjectOf = (item: Item): Subject => (item instanceof DeferredRead ? item.name : cachedPartOf(item));

const named = (value: string) => ({ kind: Kind.NAME, value }) as const;
const selecting = (...selections: SelectionSetNode['selections']) =>
  ({ kind: Kind.SELECTION_SET, selections }) as const;

/** What is selected at one place in an answer, compiled to run on one value. */
interface Template {
  readonly id: number;
  readonly query: CompiledQuery | undefined;
  /** What the resolver of the replaced fields is told of them: only their name and nodes. */
  readonly info: DeferringInfo;
  /** The last request's view, since a request's values all have the same one. */
  last?: { readonly requestId: number; readonly view: string };
}

let templates = 0;

/** Takes a kept rendition into the answer, with all that it depends on, unless some of that may have changed. */
function reuse({ basis }: Rendition, { services, tenant, reads }: Session): boolean {
  if (!basis) return true;
  if (reads.isAudited || !basis.holds(services.known, tenant.id, reads.now)) return false;
  reads.dependOn(basis.scopes, basis.refreshAt);
  reads.endAt(basis.endsAt);
  return true;
}

/** Renders the products, variants and facets of one query. */
class Renderer {
  /** The variables that are used below the root fields, and so may shape a rendition. */
  readonly variables = new Set<VariableDefinitionNode>();
  readonly #document: DocumentNode;
  readonly #renditions: Renditions;
  /** By the placeholders that were merged at one place in the answer. */
  readonly #templates = new Map<readonly FieldNode[], Template>();

  constructor(document: DocumentNode, renditions: Renditions) {
    this.#document = document;
    this.#renditions = renditions;
  }

  readonly render: Placeholder['render'] = (resolve, context, info) => {
    const { session } = context;
    const template = this.#templates.get(info.fieldNodes) ?? this.#compile(info);
    // graphql-jit gives the coerced values themselves.
    const variables = info.variableValues as unknown as Values;
    return after(resolve(template.info) as Eventually<Item | null | (Item | null)[]>, (found) => {
      if (template.last?.requestId !== session.id) {
        template.last = { requestId: session.id, view: this.#viewName(template, session, variables) };
      }
      const view = this.#renditions.viewOf(template.last.view);
      const renderOne = (item: Item | null): Eventually<Rendition | null> => {
        if (!item || session.size.refusal) return null;
        const known = view.get(subjectOf(item));
        if (!known || !reuse(known, session))
          return this.#renderAnew(template, item, context, variables, view);
        if (item instanceof DeferredRead) session.countSparedRead();
        return session.size.addBytes(known.bytes.length) && session.size.addValues(known.values)
          ? known
          : null;
      };
      return Array.isArray(found) ? all(found.map(renderOne)) : renderOne(found);
    });
  };

  #renderAnew(
    { query }: Template,
    item: Item,
    context: Context,
    variables: Values,
    view: View,
  ): Eventually<Rendition | null> {
    const { session } = context;
    const { size, reads, services } = session;
    const valuesBefore = size.values;
    const run = (value: Renderable | null) =>
      value && !size.refusal ? query?.query(value, context, variables) : null;
    const [outcome, read] = reads.during(() => after(item instanceof DeferredRead ? item.read() : item, run));
    return after(outcome, (result) => {
      if (result === null) return null;
      // Thrown, it would leave the list's earlier items to fail with nobody waiting for them.
      if (!result?.data || result.errors) return Promise.reject(new Error('A value could not be rendered.'));
      if (!size.addJson(result.data.given)) return null;
      // What was read after a wait is mixed up with the reads of other values.
      const isKept = !(outcome instanceof Promise) && session.isRepeatable;
      const basis = isKept && read ? new Basis(read, services.known.revision) : undefined;
      const rendition = new Rendition(toJsonBytes(result.data.given), size.values - valuesBefore, basis);
      if (isKept) this.#renditions.keep(view, subjectOf(item), rendition);
      return rendition;
    });
  }

  #viewName({ id }: Template, { tenant, grant }: Session, variables: Values): string {
    let name = `${id} ${tenant.id} ${tenant.version} ${grant.rights}`;
    for (const { variable } of this.variables) name += ` ${JSON.stringify(variables[variable.name.value])}`;
    return name;
  }

  #compile({ fieldNodes: placeholders, parentType }: GraphQLResolveInfo): Template {
    const fieldNodes = (placeholders as Placeholder[]).map(({ replaces }) => replaces);
    const fieldName = fieldNodes[0]?.name.value ?? '';
    const type = getNamedType(parentType.getFields()[fieldName]?.type);
    const query = compile({
      kind: Kind.DOCUMENT,
      definitions: [
        {
          kind: Kind.OPERATION_DEFINITION,
          operation: OperationTypeNode.QUERY,
          variableDefinitions: [...this.variables],
          selectionSet: selecting({
            kind: Kind.FIELD,
            alias: named('given'),
            name: named(givenField(String(type))),
            selectionSet: selecting(
              ...fieldNodes.flatMap(({ selectionSet }) => selectionSet?.selections ?? []),
            ),
          }),
        },
        ...this.#document.definitions.filter(({ kind }) => kind === Kind.FRAGMENT_DEFINITION),
      ],
    });
    const template = {
      id: templates++,
      query,
      info: { fieldName, fieldNodes, takesDeferredReads: true } as unknown as DeferringInfo,
    };
    this.#templates.set(placeholders, template);
    return template;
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
          if (!hasTwin(types.getParentType(), types.getType())) return undefined;
          return {
            ...field,
            alias: field.alias ?? field.name,
            name: named(twinOf(field.name.value)),
            selectionSet: undefined,
            replaces: field,
            render: renderer.render,
          } satisfies Placeholder;
        },
      },
    }),
  );
}
