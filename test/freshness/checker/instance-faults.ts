import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../support/servers.ts';

// These need instances that are processes.

const announceCommits = `
  create or replace function announce() returns trigger language plpgsql as $$
  begin
    perform pg_notify('by_' || current_setting('application_name'), '');
    return null;
  end $$;
  create or replace trigger announce after insert on shelfgate.changes execute function public.announce()`;

export const instanceFaults = {
  'an instance paused': async (rig) => {
    const { checker, instances } = rig;
    const [paused] = instances;
    await rig.withIdle(paused, async () => {
      // A writer that was waiting for it would make no more changes for it to miss.
      await checker.holding(() => process.kill(paused.pid, 'SIGSTOP'));
      try {
        await checker.progress({ mutations: 6, sqlWrites: 6 });
        await checker.holding(async () => {
          checker.targets = instances;
          // The first requests are already waiting when it wakes.
          const woken = sleep(4 * checker.leaseMs).then(() => process.kill(paused.pid, 'SIGCONT'));
          await Promise.all([checker.sweep(), woken]);
        });
      } finally {
        process.kill(paused.pid, 'SIGCONT');
      }
    });
  },

  // Postgres delivers a notification at commit, a lease before the instance would answer.
  'an instance killed just after a commit': async (rig) => {
    const { checker, postgres, instances } = rig;
    const [victim] = instances;
    const listener = await connect(postgres.url);
    await listener.sql(announceCommits);
    const committed = once(listener.client, 'notification');
    await listener.sql(`listen by_${victim.name}`);
    await committed;
    await victim.kill();
    await listener.sql('drop function announce cascade');
    await listener.end();
    await rig.withIdle(victim, async () => {
      await checker.sweep();
      await rig.replace(victim);
    });
  },
};
