import {
  type DocumentNode,
  type FieldNode,
  type FragmentDefinitionNode,
  Kind,
  type OperationDefinitionNode,
  type SelectionSetNode,
  type ValueNode,
  valueFromASTUntyped,
} from 'graphql';
import { defaultPageSize } from '../catalog/listing.ts';
import { enforceLimit, limits } from '../domain/limits.ts';

export type Variables = Readonly<Record<string, unknown>> | null | undefined;

interface Size {
  readonly depth: number;
  readonly fields: number;
  /** The fields, with those under a list of variants counted several times. */
  readonly weight: number;
  /** The same, were the selection itself under such a list. */
  readonly innerWeight: number;
}

const nothing: Size = { depth: 0, fields: 0, weight: 0, innerWeight: 0 };

// How many variants there are is not known beforehand, and the answer's own size bounds that. But variants of
// the products of variants multiply, and those are refused before anything is read.
const variantsWeight = 4;
const innerVariantsWeight = 200;

/** Measures a document with its fragments spread out. It runs before validation, so it assumes nothing. */
export class SelectionSizes {
  readonly #fragments = new Map<string, FragmentDefinitionNode>();
  readonly #sizes = new WeakMap<SelectionSetNode, Size>();

  constructor(document: DocumentNode) {
    for (const definition of document.definitions) {
      if (definition.kind === Kind.FRAGMENT_DEFINITION)
        this.#fragments.set(definition.name.value, definition);
    }
  }

  sizeOf(set: SelectionSetNode | undefined): Size {
    if (!set) return nothing;
    const known = this.#sizes.get(set);
    if (known) return known;
    // A fragment that spreads itself meets this entry. Validation refuses it later.
    this.#sizes.set(set, nothing);
    let depth = 0;
    let fields = 0;
    let weight = 0;
    let innerWeight = 0;
    for (const selection of set.selections) {
      const own = Number(selection.kind === Kind.FIELD);
      const below = this.sizeOf(this.#setOf(selection));
      depth = Math.max(depth, own + below.depth);
      fields += own + below.fields;
      const isVariants = selection.kind === Kind.FIELD && selection.name.value === 'variants';
      weight += own + (isVariants ? variantsWeight * below.innerWeight : below.weight);
      innerWeight += own + (isVariants ? innerVariantsWeight : 1) * below.innerWeight;
    }
    const size = { depth, fields, weight, innerWeight };
    this.#sizes.set(set, size);
    return size;
  }

  /** The fields that a selection selects itself or through fragments. */
  fieldsOf(set: SelectionSetNode | undefined, seen = new Set<SelectionSetNode>()): FieldNode[] {
    if (!set || seen.has(set)) return [];
    seen.add(set);
    return set.selections.flatMap((selection) =>
      selection.kind === Kind.FIELD ? selection : this.fieldsOf(this.#setOf(selection), seen),
    );
  }

  #setOf(selection: SelectionSetNode['selections'][number]): SelectionSetNode | undefined {
    const node =
      selection.kind === Kind.FRAGMENT_SPREAD ? this.#fragments.get(selection.name.value) : selection;
    return node?.selectionSet;
  }
}

interface Pricing {
  readonly base: number;
  readonly maxRows: number;
  readonly rows?: (argument: (name: string) => unknown) => unknown;
}

const lengthOf = (list: unknown) => (Array.isArray(list) ? list.length : 1);
const lookup: Pricing = {
  base: 10,
  maxRows: limits.lookupKeys,
  rows: (argument) => lengthOf(argument('keys')),
};
const write = { base: 1000, maxRows: limits.mutationRows };
const singleWrite = { ...write, maxRows: 1 };
const introspection: Pricing = { base: 10, maxRows: 100 };

/** A root field costs its base, plus its rows times the weight of the fields selected under it. */
const pricings = new Map<string, Pricing>(
  Object.entries({
    productsByKey: lookup,
    variantsByKey: lookup,
    _entities: { ...lookup, rows: (argument) => lengthOf(argument('representations')) },
    productChanged: lookup,
    products: {
      base: 1000,
      maxRows: limits.pageRows,
      rows(argument) {
        const size = argument('first') ?? argument('last');
        return typeof size === 'number' && size >= 0 ? size : defaultPageSize;
      },
    },
    setPrices: { ...write, rows: (argument) => lengthOf(Object(argument('input')).prices) },
    upsertProducts: { ...write, rows: (argument) => lengthOf(argument('products')) },
    deleteProducts: { ...write, rows: (argument) => lengthOf(argument('keys')) },
    scheduleSale: singleWrite,
    cancelSale: singleWrite,
    revertPrices: singleWrite,
    __schema: introspection,
    __type: introspection,
  } satisfies Record<string, Pricing>),
);
const singleRow: Pricing = { base: 10, maxRows: 1 };

/** One operation of a document, and what it costs. */
export class Operation {
  readonly node: OperationDefinitionNode;
  readonly type: `${OperationDefinitionNode['operation']}`;
  readonly sizes: SelectionSizes;
  readonly explains: boolean;
  readonly introspects: boolean;
  readonly #roots: { field: FieldNode; pricing: Pricing; fields: number }[];
  readonly #facetsCost: number;
  readonly #worstCost: number;

  constructor(node: OperationDefinitionNode, sizes: SelectionSizes) {
    this.node = node;
    this.type = node.operation;
    this.sizes = sizes;
    this.explains = node.directives?.some((directive) => directive.name.value === 'explain') ?? false;
    this.#roots = sizes.fieldsOf(node.selectionSet).map((field) => ({
      field,
      pricing: pricings.get(field.name.value) ?? singleRow,
      fields: sizes.sizeOf(field.selectionSet).weight,
    }));
    const below = (fields: FieldNode[], name: string) =>
      fields.flatMap((field) => sizes.fieldsOf(field.selectionSet)).filter((it) => it.name.value === name);
    const facets = below(sizes.fieldsOf(node.selectionSet), 'facets');
    const costOf = (name: string, rows: number) =>
      below(facets, name).reduce(
        (cost, { selectionSet }) => cost + rows * sizes.sizeOf(selectionSet).fields,
        0,
      );
    this.#facetsCost =
      costOf('categories', limits.facetCategories) + costOf('attributes', limits.facetValues);
    this.introspects = this.#roots.some(({ pricing }) => pricing === introspection);
    this.#worstCost = this.#cost(() => Infinity);
  }

  enforceCost(variables: Variables): void {
    if (this.#worstCost <= limits.queryCost) return;
    const defaults = (this.node.variableDefinitions ?? []).map(({ variable, defaultValue }) => [
      variable.name.value,
      defaultValue && valueFromASTUntyped(defaultValue),
    ]);
    const values = { ...Object.fromEntries(defaults), ...variables };
    const evaluate = (node: ValueNode | undefined) => node && valueFromASTUntyped(node, values);
    const cost = this.#cost((field, { rows }) =>
      Number(
        rows?.((name) => evaluate(field.arguments?.find((it) => it.name.value === name)?.value)) ?? Infinity,
      ),
    );
    enforceLimit(cost, limits.queryCost, 'for the cost of a query');
  }

  #cost(rowsOf: (field: FieldNode, pricing: Pricing) => number): number {
    let cost = this.#facetsCost;
    for (const { field, pricing, fields } of this.#roots) {
      cost += pricing.base + fields * Math.min(rowsOf(field, pricing), pricing.maxRows);
    }
    return cost;
  }
}
