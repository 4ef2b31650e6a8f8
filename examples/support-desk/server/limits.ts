// The page imports these too, so that it can say what is wrong before it sends anything.

/** The most that a message's photos may have together. */
export const MAX_PHOTO_BYTES = 5 * 1024 * 1024;

/** The longest reason for a refund, or for declining one. */
export const MAX_REASON_CHARS = 300;
