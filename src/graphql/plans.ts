import type { CompiledQuery } from 'graphql-jit';
import { LRUCache } from 'lru-cache';
import { type Bytes, toJsonBytes } from './bytes.ts';
import type { Document } from './documents.ts';
import type { Operation } from './operation.ts';
import { compile, spliceRenditions, withPlaceholders } from './rendering.ts';
import type { Renditions } from './renditions.ts';

/** An operation compiled against the ordinary resolvers. */
export interface Plan {
  readonly run: CompiledQuery['query'];
  readonly serialize: (result: object) => Bytes;
}

/** Compiling costs several runs in Yoga, so an operation has to show first that it comes back. */
const runsBeforeCompiling = 3;
const maxFields = 1000;
const maxBytes = 16 * 1024 * 1024;

export class Plans {
  readonly #renditions: Renditions;
  readonly #runs = new WeakMap<Operation, number>();
  readonly #plans = new LRUCache<Operation, Plan>({ maxSize: maxBytes });

  constructor(renditions: Renditions) {
    this.#renditions = renditions;
  }

  /** Undefined for an operation that is left to Yoga, for now or for good. The document must be valid. */
  planOf(document: Document, operation: Operation): Plan | undefined {
    const known = this.#plans.get(operation);
    if (known) return known;
    const runs = this.#runs.get(operation) ?? 0;
    this.#runs.set(operation, runs + 1);
    if (runs < runsBeforeCompiling - 1) return undefined;

    const { fields } = operation.ruler.sizeOf(operation.node.selectionSet);
    const plan = fields <= maxFields ? this.#compile(document, operation) : undefined;
    this.#runs.set(operation, plan ? 0 : -Infinity);
    // The operation keeps its document alive, so that is counted too.
    if (plan) this.#plans.set(operation, plan, { size: document.bytes + 16_384 + 2048 * fields });
    return plan;
  }

  #compile({ ast, source }: Document, operation: Operation): Plan | undefined {
    const { type, explains, introspects, node } = operation;
    // Generated code would take an alias or a variable of that name for an object's prototype.
    if (type === 'subscription' || explains || introspects || source.includes('__proto__')) return undefined;
    const rewritten = type === 'query' ? withPlaceholders(ast, operation, this.#renditions) : undefined;
    const compiled = compile(rewritten ?? ast, node.name?.value);
    return compiled && { run: compiled.query, serialize: rewritten ? spliceRenditions : toJsonBytes };
  }
}
