/** Client options that keep the SDK from reading the environment or the home folder. */
export const OFFLINE = {
  apiKey: 'fake-key',
  baseURL: 'http://127.0.0.1',
  webhookKey: null,
  openTelemetry: false,
  logLevel: 'warn',
} as const;
