/**
 * Settles as `work` does, or as `onLate` does after `ms`. The work itself is not stopped.
 * A timer that fires after a pause of this process gives replies that are already here one turn to be read.
 */
export function withDeadline<Result>(
  work: Promise<Result>,
  ms: number,
  onLate: () => Result,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    let settled = false;
    const timer = setTimeout(setImmediate, ms, () => {
      if (!settled) Promise.resolve().then(onLate).then(resolve, reject);
    });
    const finish = () => {
      settled = true;
      clearTimeout(timer);
    };
    work.then(resolve, reject);
    work.then(finish, finish);
  });
}
