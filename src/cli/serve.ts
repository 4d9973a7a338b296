import type { Command } from 'commander';

export function addServeCommand(program: Command): void {
  program
    .command('serve')
    .description('serve /graphql, /health and /ready until SIGTERM or SIGINT')
    .action(async () => {
      (await import('../app/memory.ts')).restartWithFittingHeap();
      const { serve } = await import('../app/serve.ts');
      await serve(process.env);
    });
}
