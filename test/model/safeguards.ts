import { Snapshot } from '../../src/domain/stamp.ts';

/** Replaces one object's method with a function that is handed the real one first. */
function override(object, name, replacement) {
  const real = object[name].bind(object);
  object[name] = (...args) => replacement(real, ...args);
}

const withoutInProgress = ({ xmax }) => new Snapshot(xmax, []);

function alterPolls({ known }, alter) {
  override(known, 'apply', (apply, poll) => apply({ ...poll, ...alter(poll) }));
}

function dropChanges(instance, isDropped) {
  alterPolls(instance, ({ changes }) => ({ changes: changes.filter((change) => !isDropped(change)) }));
}

/** The stamp test goes by `alter`'s version of the stamp's snapshot. */
function alterStamps({ known }, alter) {
  override(known, 'isCurrent', (isCurrent, tenantId, scopes, { epoch, snapshot }) => {
    const { xmax, inProgress } = snapshot;
    return isCurrent(tenantId, scopes, { epoch, snapshot: { xmax, inProgress, ...alter(snapshot) } });
  });
}

/** The stamp test asks about the instance's horizon first, and then about the tenant's. */
function ignoreHorizon(instance, { ofTenant }) {
  alterStamps(instance, (snapshot) => {
    let asked = 0;
    return { covers: (horizon) => asked++ === Number(ofTenant) || snapshot.covers(horizon) };
  });
}

/** Each safeguard, and how to take it out of one instance. */
export const safeguards = {
  'the lease': ({ lease }) => override(lease, 'holds', (holds) => holds() || lease.lengthMs > 0),

  "counting the lease from the poll's sending, not its answer": (instance) => {
    const { lease, timeline } = instance;
    let answeredAt = -Infinity;
    alterPolls(instance, () => {
      answeredAt = timeline.now;
    });
    Object.defineProperty(lease, 'ageMs', { get: () => timeline.now - answeredAt });
  },

  'not waiting on a poll that was sent too long ago': (instance) => {
    const { lease, timeline } = instance;
    let underWay;
    override(instance, 'poll', (poll, since) => {
      underWay = poll(since);
      return underWay;
    });
    lease.acquire = () => underWay.then(() => timeline.sleep(0));
  },

  'refusing reads while polls fail': ({ lease }) =>
    override(lease, 'acquire', (acquire) => acquire().catch(() => {})),

  'the wall clock, through a suspend': ({ clock }) => {
    clock.wall = clock.monotonic;
  },

  'the monotonic clock, when the wall clock is held back': ({ clock }) => {
    clock.monotonic = clock.wall;
  },

  'the reply wait': ({ lease }) => {
    lease.outlast = async () => {};
  },

  'the longer wait of writers while the lease changes': (instance) =>
    alterPolls(
      instance,
      (poll) => void Object.assign(poll, { terms: { ...poll.terms, waitMs: poll.terms.leaseMs } }),
    ),

  'asking again how long to wait, for a commit after the lease ran out': ({ lease, timeline }) => {
    lease.outlast = () => timeline.sleep(lease.waitMs + 1);
  },

  'the stamp check': ({ known }) => {
    known.isCurrent = () => true;
  },

  'the stamp check of what Redis gives': ({ tiers, known }) => {
    const { shared } = tiers;
    if (!shared) return;
    const restamp = (entry) => entry?.with(1, known.snapshot.toString());
    tiers.shared = {
      read: async (keys) => (await shared.read(keys)).map(restamp),
      write: (entries) => shared.write(entries),
      claim: (locks, ttlMs) => shared.claim(locks, ttlMs),
      remove: (keys) => shared.remove(keys),
    };
  },

  'checking a copy again after a change': ({ known }) => {
    known.isUnchangedSince = (_tenantId, _scopes, revision) => revision > 0;
  },

  'the check of a joined flight': ({ cache }) => {
    const flights = new Map();
    override(cache, 'load', async (load, tenant, ids, reads) => {
      const key = `${tenant.id} ${ids}`;
      if (flights.has(key)) {
        reads.dependOn(ids, 0);
        return flights.get(key);
      }
      flights.set(key, load(tenant, ids, reads));
      return flights.get(key).finally(() => flights.delete(key));
    });
  },

  'dating a stored answer from before its reads': ({ stored, known }) =>
    override(stored, 'offer', (offer, key, answer, reads) => offer(key, answer, reads, known.revision)),

  'the hard end of a copy': ({ cache }) =>
    override(cache.kind, 'select', async (select, ...args) => {
      const { stamp, value } = await select(...args);
      return { stamp, value: value.map((selected) => ({ ...selected, endsAt: undefined })) };
    }),

  'the hard end of a stored answer': ({ stored }) =>
    override(stored, 'offer', (offer, key, answer, reading, revision) =>
      offer(key, answer, Object.assign(reading, { endsAt: Infinity }), revision),
    ),

  "the poll's in-progress list": (instance) =>
    override(instance, 'poll', (poll, since) => poll(withoutInProgress(since))),

  "the stamp's in-progress list, against changes": (instance) =>
    alterStamps(instance, (snapshot) => ({ inProgress: [], covers: (horizon) => snapshot.covers(horizon) })),

  "the stamp's in-progress list, against horizons": (instance) =>
    alterStamps(instance, (snapshot) => ({
      covers: (horizon) => withoutInProgress(snapshot).covers(horizon),
    })),

  'the horizon of changes that were never learned': (instance) =>
    ignoreHorizon(instance, { ofTenant: false }),

  'the horizon of changes that were forgotten': (instance) => ignoreHorizon(instance, { ofTenant: true }),

  'the reset of an instance that pruning has outrun': (instance) =>
    alterPolls(instance, () => ({ pruned: undefined })),

  'the reset after a poll too large to return': (instance) => alterPolls(instance, () => ({ omitted: [] })),

  'the reset after a restart of Postgres': (instance) => alterPolls(instance, () => ({ run: 'the same' })),

  'the reset after a change of epoch': ({ known }) => {
    let current = null;
    known.setEpoch = (_tenantId, epoch) => {
      current = epoch;
    };
    known.epochOf = () => current;
  },

  "the stamp's epoch": ({ known }) => {
    known.isCurrentEpoch = (_tenantId, epoch) => epoch !== null;
  },

  'not reusing what was read while a trigger was off': ({ known }) =>
    override(
      known,
      'isCurrentEpoch',
      (isCurrent, tenantId, epoch) => epoch === null || isCurrent(tenantId, epoch),
    ),

  'the scopes of the joins that a fill followed': ({ cache: { kind } }) =>
    override(kind, 'select', async (select, tenant, ids) => {
      const { stamp, value } = await select(tenant, ids);
      return { stamp, value: value.map((selected) => ({ ...selected, scopes: [] })) };
    }),

  'changes to a whole tenant': (instance) =>
    dropChanges(instance, ({ tenantId, scopes }) => tenantId !== null && scopes === null),

  'changes to every tenant': (instance) => dropChanges(instance, ({ tenantId }) => tenantId === null),
};
