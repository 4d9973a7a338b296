import { unavailable } from '../../domain/errors.ts';
import type { LeaseTerms } from '../../domain/lease.ts';
import { Lease, type LeaseOptions } from '../../freshness/lease.ts';
import type { Source } from '../catalog/source.ts';
import type { Database } from '../database.ts';
import { onlyRow } from '../statement.ts';
import { type DescribedTable, misfitOf } from './fit.ts';

interface TablesPoll {
  moment: string | null;
  terms: LeaseTerms;
  /** Null if no transaction has ended since the last poll. */
  found: { run: string | null; state: string; tables: DescribedTable[] | null } | null;
}

export interface AttachedTablesOptions extends Pick<LeaseOptions, 'clock' | 'log'> {
  readonly database: Database;
  readonly onPolled: () => void;
}

/**
 * The state of one attached source's tables. It has a poll and a lease of its own, which only its tenants' reads
 * wait for, so that no other tenant pays for its partitions or its faults.
 */
export class AttachedTables {
  readonly source: Source;
  readonly lease: Lease;
  /** As of the last poll. */
  run: string | null = null;
  state: string | undefined;
  /** Set while the tables do not fit the mapping. */
  misfit: string | undefined;

  constructor(source: Source, { database, onPolled, clock, log }: AttachedTablesOptions) {
    this.source = source;
    let moment: string | null = null;
    const poll = async () => {
      const rows = await database.runReserved('tables', (query) =>
        query<TablesPoll>({
          text: `select /* background */ moment, shelfgate.lease_terms() as terms,
            case when moment = $3 then null else shelfgate.poll_tables($1, $2) end as found from shelfgate.moment() moment`,
          values: [source.id, this.state, moment],
          prepare: true,
        }),
      );
      const { found, terms, ...row } = onlyRow(rows);
      if (!found) return terms;
      if (found.tables) this.misfit = misfitOf(source, found.tables);
      this.run = found.run;
      this.state = found.state;
      ({ moment } = row);
      onPolled();
      return terms;
    };
    this.lease = new Lease({ poll, clock, log });
  }

  assertFits(): void {
    if (this.misfit) throw unavailable(this.misfit);
  }

  /** See `Tenant.vouchFor`. A fill can meet a state that no poll has brought yet. */
  async vouchFor(state: string): Promise<boolean> {
    if (state !== this.state) await this.lease.catchUp();
    this.assertFits();
    return state === this.state;
  }
}
