export { checkRequest } from './check-request';
