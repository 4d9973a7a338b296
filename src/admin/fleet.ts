import { withDeadline } from '../guard/deadline.ts';
import { type Counts, plus } from './counts.ts';
import type { WorkerReport } from './worker-report.ts';

/** All of an instance's processes at one moment. */
export interface Survey {
  /** Since the instance started, with what silent and dead workers last reported. */
  readonly counts: Counts;
  /** From the workers that answered in time. */
  readonly reports: readonly WorkerReport[];
  readonly workers: number;
}

interface Member {
  last: WorkerReport;
  readonly ask: () => Promise<WorkerReport>;
  /** A frozen worker is asked only once. */
  asking?: Promise<WorkerReport> | undefined;
}

const patienceMs = 1000;

/** The processes that serve. Their total never goes down, which Prometheus would take for a restart. */
export class Fleet {
  readonly #workers: number;
  readonly #members = new Set<Member>();
  #departed: Counts | undefined;

  constructor(workers: number) {
    this.#workers = workers;
  }

  /** `ask` never rejects. Returns what to call when the process has ended. */
  join(first: WorkerReport, ask: () => Promise<WorkerReport>): () => void {
    const member = { last: first, ask };
    this.#members.add(member);
    return () => {
      this.#members.delete(member);
      this.#departed = this.#departed ? plus(this.#departed, member.last.counts) : member.last.counts;
    };
  }

  /** Only once a process has joined. */
  async survey(): Promise<Survey> {
    const answers = await Promise.all([...this.#members].map((member) => this.#ask(member)));
    const counts = [...[...this.#members].map(({ last }) => last.counts), this.#departed ?? []];
    return {
      counts: counts.flat().reduce(plus),
      reports: answers.filter((report) => report !== undefined),
      workers: this.#workers,
    };
  }

  #ask(member: Member): Promise<WorkerReport | undefined> {
    member.asking ??= member.ask().then((report) => {
      member.asking = undefined;
      member.last = report;
      return report;
    });
    return withDeadline<WorkerReport | undefined>(member.asking, patienceMs, () => undefined);
  }
}
