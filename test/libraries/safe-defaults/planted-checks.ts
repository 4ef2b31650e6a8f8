import { PATH_NAMES } from './planted/report';
import type { Finding, PathName } from './planted/report';
import { usePrograms } from './programs';

const hasAll = (texts: string[], wanted: string[]) => wanted.every((text) => texts.includes(text));

/** Declares the tests of the program in `planted/`, which is run once with these settings. */
export function testPlantedSecrets(settings: () => Promise<object>) {
  const run = usePrograms();
  let findings: Finding[];
  beforeAll(async () => {
    findings = await run('planted', await settings());
  }, 300_000);

  /** Each case and place on a path, with the case's texts that were found there. */
  const placesOn = (path: PathName) =>
    findings.flatMap(({ found, ...planted }) =>
      Object.entries(found[path]).map(([place, texts]) => ({ ...planted, place, texts })),
    );
  const labelOf = ({ name, place }: { name: string; place: string }) => `${name}: ${place}`;

  test('each secret is really in what the tool returns or throws', () => {
    expect(findings.length).toBeGreaterThan(80);
    const lacking = findings.filter(({ secrets, inValue }) => !hasAll(inValue, secrets));
    expect(lacking.map(({ name }) => name)).toEqual([]);
  });

  describe.each(PATH_NAMES)('%s', (path) => {
    test('gives away no secret', () => {
      const leaks = placesOn(path).filter(({ secrets, texts }) =>
        secrets.some((secret) => texts.includes(secret)),
      );
      expect(leaks.map(labelOf)).toEqual([]);
    });

    test('passes on what is harmless', () => {
      const losses = placesOn(path)
        // The page is never told why a call failed, and Nest answers such a failure with a bare 500.
        .filter(
          ({ kind, place }) =>
            kind !== 'thrown' || !(place.startsWith('page') || path === 'a Nest route'),
        )
        .filter(({ visible, texts }) => !hasAll(texts, visible));
      expect(losses.map(labelOf)).toEqual([]);
    });
  });
}
