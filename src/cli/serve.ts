import type { Command } from 'commander';
import { keepHeapSmall } from '../app/heap.ts';

export function addServeCommand(program: Command): void {
  program
    .command('serve')
    .description('serve /graphql, /health and /ready until SIGTERM or SIGINT')
    .action(async () => {
      keepHeapSmall(16);
      const { serve } = await import('../app/serve.ts');
      await serve(process.env);
    });
}
