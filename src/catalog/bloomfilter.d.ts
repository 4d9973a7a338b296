declare module 'bloomfilter' {
  export class BloomFilter {
    static withTargetError(expectedSize: number, falsePositiveRate: number): BloomFilter;
    readonly buckets: Uint32Array;
    add(value: string): void;
    test(value: string): boolean;
  }
}
