/** What a poll says of the lease. The two differ only while the lease is being changed. */
export interface LeaseTerms {
  /** How long readers may trust this poll. */
  readonly leaseMs: number;
  /** How long any instance may go on without knowing of a commit that is made before this poll runs out. */
  readonly waitMs: number;
}

/** In milliseconds. The database enforces it too. */
export const leaseRange = { min: 5, max: 5000 };
