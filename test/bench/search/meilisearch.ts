import { Daemon } from '../../support/servers/daemon.ts';
import { freePort, until } from '../../support/servers.ts';

/** Meilisearch at its defaults, on loopback and with no analytics, holding the same keys and names. */
export async function startMeilisearch(program: string, products) {
  const daemon = new Daemon();
  const address = `127.0.0.1:${await freePort()}`;
  const call = async (path: string, body?: unknown) => {
    const init = body
      ? { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }
      : {};
    return (await fetch(`http://${address}${path}`, init)).json();
  };
  const folders = ['db-path', 'dump-dir'].map((name) => `--${name}=${daemon.folder}/${name}`);
  await daemon.start(
    program,
    [`--http-addr=${address}`, '--no-analytics', '--log-level=WARN', ...folders],
    () => call('/health'),
  );

  const documents = products.map(({ key, names }, id) => ({
    id,
    ...Object.fromEntries(names.map((name, at) => [`name${at}`, name])),
    key,
  }));
  const { taskUid } = await call('/indexes/products/documents?primaryKey=id', documents);
  await until(
    'Meilisearch to index',
    async () => (await call(`/tasks/${taskUid}`)).status === 'succeeded',
    120_000,
  );
  return {
    find: async (q: string) =>
      (await call('/indexes/products/search', { q, limit: 10 })).hits.map(({ key }) => key),
    stop: () => daemon.stop(),
  };
}
