import { rebuilt } from './rebuilt';

// `config` and `request` hold the request's credentials, and `headers` the server's cookies.
const INTERNAL = /^(status|statusText|headers|config|request|duration)$/;

/** Whether an object is the settings of a request, as in `response.config` or `error.config`. */
export function isAxiosConfig(value: object): boolean {
  return 'transformRequest' in value && 'transformResponse' in value && 'headers' in value;
}

/** The `status` and `data` of a response or of a copy of one, with any keys that the app added. */
export function fromAxiosResponse(value: object): object | undefined {
  return 'statusText' in value && 'status' in value && 'headers' in value && 'config' in value
    ? rebuilt(value, INTERNAL, { status: value.status })
    : undefined;
}
