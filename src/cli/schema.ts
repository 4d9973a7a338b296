import type { Command } from 'commander';

export function addSchemaCommand(program: Command): void {
  program
    .command('schema')
    .description('print the GraphQL schema; it needs no server or database')
    .option('--subgraph', 'with the directives of Apollo Federation 2, for composing a supergraph')
    .action(async ({ subgraph }: { subgraph?: true }) => {
      const { typeDefs } = await import('../graphql/type-defs.ts');
      const { subgraphSdl } = await import('../graphql/federation.ts');
      process.stdout.write(subgraph ? subgraphSdl() : typeDefs);
    });
}
