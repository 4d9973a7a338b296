import type { Documents } from '../graphql/documents.ts';
import { after, type Eventually } from '../graphql/eventually.ts';
import type { Plans } from './plans.ts';
import type { Session } from '../graphql/session.ts';
import { type PersistedQueries, persistedHash } from '../http/persisted-queries.ts';
import type { Answer } from '../http/reply.ts';
import type { Params } from '../http/request.ts';

/** graphql-jit words an error for every bad value, where Yoga stops at 50. A long text counts as many. */
const maxVariableValues = 8000;

/** What is left of `budget` after one for each value within `value`. It stops counting below zero. */
function spend(budget: number, value: unknown): number {
  let left = budget - 1 - (typeof value === 'string' ? value.length >> 5 : 0);
  if (typeof value !== 'object' || value === null) return left;
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    if (left < 0) break;
    left = spend(left, member);
  }
  return left;
}

/** Runs documents that Yoga has already validated, compiled. It words no error: those go to Yoga. */
export class CompiledLane {
  readonly #documents: Documents;
  readonly #plans: Plans;
  readonly #persisted: PersistedQueries;

  constructor(documents: Documents, plans: Plans, persisted: PersistedQueries) {
    this.#documents = documents;
    this.#plans = plans;
    this.#persisted = persisted;
  }

  /** Undefined if Yoga has to answer. What was read or written by then stays in the session. */
  run(session: Session, method: string | undefined, params: Params): Eventually<Answer | undefined> {
    const source = this.#sourceOf(session, params);
    const document = source ? this.#documents.known(source) : undefined;
    const operation = document?.isValid ? document.operation(params.operationName) : undefined;
    if (!document || !operation || (operation.type !== 'query' && method !== 'POST')) return undefined;
    const plan = this.#plans.planOf(document, operation, params.variables);
    if (!plan || spend(maxVariableValues, params.variables) < 0) return undefined;
    try {
      session.admit(operation, params.variables);
    } catch {
      return undefined;
    }
    return after(plan.run(undefined, { session }, params.variables), ({ data, errors }) => {
      if (errors || !session.size.addJson(data)) return undefined;
      const extensions = session.extensions();
      const isRepeatable = operation.type === 'query' && !extensions;
      return { status: 200, body: plan.serialize({ data, extensions }), isRepeatable };
    });
  }

  #sourceOf({ tenant }: Session, params: Params): string | null | undefined {
    const sha256 = persistedHash(params);
    if (sha256 === undefined) return params.query;
    return params.query == null ? this.#persisted.remembered(tenant.id, sha256) : undefined;
  }
}
