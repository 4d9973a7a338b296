export interface KeySize {
  readonly key: string;
  readonly bytes: number;
}

const kept = 10;

/** The ten biggest keys seen, biggest first. */
export class BiggestKeys {
  list: readonly KeySize[] = [];

  note(key: string, bytes: number): void {
    if (bytes <= (this.list[kept - 1]?.bytes ?? 0)) return;
    this.list = [...this.list.filter((other) => other.key !== key), { key, bytes }]
      .sort((a, b) => b.bytes - a.bytes)
      .slice(0, kept);
  }
}
