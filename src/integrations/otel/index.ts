import { checkPeers } from '../../internal';

export { tracing, type TracingOptions } from './tracing';

checkPeers('toolhost/otel', ['@opentelemetry/api'], '1.0');
