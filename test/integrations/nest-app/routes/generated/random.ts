export type Random = ReturnType<typeof seeded>;

/** Choices that depend only on the seed. */
export function seeded(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const next = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  return {
    chance: (odds: number) => next() < odds,
    pick: <T>(choices: readonly T[]) => choices[Math.floor(next() * choices.length)]!,
  };
}
