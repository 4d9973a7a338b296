import { hasServers } from './servers/binaries.ts';
import { startSharedPostgres } from './servers/databases.ts';

export default async function setUp() {
  if (hasServers) return (await startSharedPostgres()).stop;
}
