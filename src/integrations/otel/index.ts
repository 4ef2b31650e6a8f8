import { checkPeers } from '../../internal';

export { tracing } from './tracing';

checkPeers('toolhost/otel', ['@opentelemetry/api'], '1.0');
