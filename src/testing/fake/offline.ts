/** A client's options. Each stands where the SDK would otherwise read the environment or the home folder. */
export const OFFLINE = {
  apiKey: 'fake-key',
  baseURL: 'http://127.0.0.1',
  webhookKey: null,
  openTelemetry: false,
  logLevel: 'warn',
} as const;
