export function percentile(values: number[], rank: number) {
  return values.toSorted((a, b) => a - b)[Math.ceil((rank / 100) * values.length) - 1];
}

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const medianOf = (rounds: object[], figure: string) => median(rounds.map((round) => round[figure]));

/** Three significant digits, and every digit before the point. */
export function figure(value: number) {
  return value.toLocaleString(
    'en',
    value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

export const ratio = (value: number) => `${value.toFixed(2)}x`;

export async function millisecondsOf(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
