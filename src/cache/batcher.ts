export interface Job<Item, Result> {
  readonly item: Item;
  readonly resolve: (result: Result) => void;
  readonly reject: (error: unknown) => void;
}

/**
 * Gathers the items of one turn of the event loop, across requests, and runs them in batches.
 * `run` resolves each job when it can; if it fails, the jobs still open fail with it.
 */
export function batcher<Item, Result>(
  maxSize: number,
  run: (jobs: Job<Item, Result>[]) => Promise<void>,
): (item: Item) => Promise<Result> {
  let open: Job<Item, Result>[] | undefined;
  const dispatch = (jobs: Job<Item, Result>[]) => {
    if (open === jobs) open = undefined;
    run(jobs).catch((error: unknown) => {
      for (const job of jobs) job.reject(error);
    });
  };
  return (item) =>
    new Promise((resolve, reject) => {
      if (!open || open.length >= maxSize) {
        open = [];
        setImmediate(dispatch, open);
      }
      open.push({ item, resolve, reject });
    });
}
