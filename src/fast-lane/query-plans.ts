import type { DocumentNode } from 'graphql';
import type { CompiledQuery } from 'graphql-jit';
import { LRUCache } from 'lru-cache';
import { type Bytes, toJsonBytes } from '../graphql/bytes.ts';
import type { Document } from '../graphql/documents.ts';
import type { Operation, Variables } from '../graphql/operation.ts';
import { Conditions } from './conditions.ts';
import { withPlaceholders } from './rendering.ts';
import { type Renditions, spliceRenditions } from './renditions.ts';
import { compile } from './twins.ts';

/** An operation compiled against the ordinary resolvers. */
export interface QueryPlan {
  readonly run: CompiledQuery['query'];
  readonly serialize: (result: object) => Bytes;
}

interface Candidate {
  /** Begins the keys of its plans. */
  readonly name: string;
  readonly conditions: Conditions;
  /** Requests that have found no plan since it was last compiled. */
  misses: number;
}

/** Compiling costs several runs in Yoga, so an operation has to show first that it comes back. */
const missesBeforeCompiling = 3;
const maxFields = 1000;
const maxBytes = 6 * 1024 * 1024;

const fieldsOf = ({ sizes, node }: Operation) => sizes.sizeOf(node.selectionSet).fields;

export class QueryPlans {
  readonly #renditions: Renditions;
  /** Null for an operation that is always left to Yoga. */
  readonly #candidates = new WeakMap<Operation, Candidate | null>();
  readonly #plans = new LRUCache<string, QueryPlan>({ maxSize: maxBytes });
  #considered = 0;

  constructor(renditions: Renditions) {
    this.#renditions = renditions;
  }

  /** Undefined if the request is left to Yoga. The document must be valid. */
  planOf(document: Document, operation: Operation, variables: Variables): QueryPlan | undefined {
    if (!this.#candidates.has(operation))
      this.#candidates.set(operation, this.#consider(document, operation));
    const candidate = this.#candidates.get(operation);
    const setting = candidate?.conditions.settingOf(variables);
    if (!candidate || setting === undefined) return undefined;
    const known = this.#plans.get(candidate.name + setting);
    if (known || ++candidate.misses < missesBeforeCompiling) return known;

    candidate.misses = 0;
    const plan = this.#compile(candidate.conditions.settle(setting), operation);
    if (!plan) this.#candidates.set(operation, null);
    // A plan keeps its document alive, so that is counted too.
    this.#plans.set(candidate.name + setting, plan, {
      size: document.bytes + 16_384 + 2048 * fieldsOf(operation),
    });
    return plan;
  }

  #consider({ ast, source }: Document, operation: Operation): Candidate | null {
    const { type, explains, introspects, node } = operation;
    if (type === 'subscription' || explains || introspects || fieldsOf(operation) > maxFields) return null;
    // Generated code would take an alias or a variable of this name for an object's prototype.
    if (source.includes('__proto__')) return null;
    return { name: `${this.#considered++} `, conditions: new Conditions(ast, node), misses: 0 };
  }

  #compile(ast: DocumentNode, operation: Operation): QueryPlan | undefined {
    const isQuery = operation.type === 'query';
    const compiled = compile(
      isQuery ? withPlaceholders(ast, operation, this.#renditions) : ast,
      operation.node.name?.value,
    );
    return compiled && { run: compiled.query, serialize: isQuery ? spliceRenditions : toJsonBytes };
  }
}
