/** Collects the warnings of each test in place of printing them. */
export function collectWarnings() {
  const warnings: string[] = [];
  let spy: jest.SpyInstance;
  beforeEach(() => {
    warnings.length = 0;
    spy = jest.spyOn(process, 'emitWarning').mockImplementation((text) => {
      warnings.push(String(text));
    });
  });
  afterEach(() => spy.mockRestore());
  return warnings;
}

export const MARKER = '[toolhost:withheld]';
