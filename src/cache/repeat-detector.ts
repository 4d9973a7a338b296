const slots = 1 << 14;

/**
 * Tells, in fixed memory, whether something has come by lately. Caches that admit only on the second
 * sighting are not churned by one-off requests. A wrong answer costs speed only.
 */
export class RepeatDetector {
  readonly #checksums = new Uint32Array(slots);

  isRepeat(checksum: number): boolean {
    const isRepeat = this.#checksums[checksum % slots] === checksum;
    this.#checksums[checksum % slots] = checksum;
    return isRepeat;
  }
}
