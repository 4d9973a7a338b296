import type { Answer } from '../graphql/answer.ts';
import type { Documents } from '../graphql/documents.ts';
import { after, type Eventually } from '../graphql/eventually.ts';
import type { Variables } from '../graphql/operation.ts';
import type { Session } from '../graphql/session.ts';
import type { QueryPlans } from './query-plans.ts';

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
  readonly #plans: QueryPlans;

  constructor(documents: Documents, plans: QueryPlans) {
    this.#documents = documents;
    this.#plans = plans;
  }

  /** Undefined if Yoga has to answer. What was read or written by then stays in the session. */
  run(
    session: Session,
    method: string | undefined,
    source: string | null | undefined,
    params: { readonly operationName?: string | null; readonly variables?: Variables },
  ): Eventually<Answer | undefined> {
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
      const isRepeatable = operation.type === 'query' && !extensions && session.isRepeatable;
      return { status: 200, body: plan.serialize({ data, extensions }), isRepeatable };
    });
  }
}
