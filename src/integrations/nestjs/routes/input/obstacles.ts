import { METADATA, recordedList } from '../../nest';
import type { Route } from '../route';
import { argumentsOf } from './arguments';
import { METHODS_WITH_BODY } from './parts';

/** One reason that a route cannot be a tool. */
export interface Obstacle {
  what: string;
  fix: string;
}

/** Why no call of a route could work. Empty if it can be a tool. */
export function obstaclesOf(route: Route): Obstacle[] {
  const obstacles: Obstacle[] = [];
  const add = (what: string, fix: string): void => void obstacles.push({ what, fix });
  if (takesUpload(route)) {
    add(
      'it takes a file upload, and Claude sends only JSON',
      'Put @Tool on a route that takes JSON',
    );
  }
  if (Reflect.getMetadata(METADATA.sse, route.handler)) {
    add(
      'it streams server-sent events, and a tool has one result',
      'Put @Tool on a route that answers once',
    );
  }
  if (route.templates.length === 0) {
    add(
      `its path ${route.paths[0]} has a wildcard, so a call has no one URL`,
      'Use named parameters, such as :id',
    );
  }
  if (route.method === 'ALL') {
    add('@All does not say which HTTP method to use', 'Use @Get, @Post or the like');
  }
  return obstacles;
}

function takesUpload(route: Route): boolean {
  const sources = argumentsOf(route).map(({ source }) => source);
  if (sources.includes('file')) return true;
  const own = recordedList<string>(METADATA.apiConsumes, route.handler);
  // A controller's `@ApiConsumes` says nothing about its routes that take no body.
  const inherits = own.length === 0 && METHODS_WITH_BODY.includes(route.method);
  const types = inherits ? recordedList<string>(METADATA.apiConsumes, route.controller) : own;
  if (!types.some(isMultipart) || types.some((type) => type.includes('json'))) return false;
  // The fields of a URL-encoded form reach `@Body` from JSON just as well.
  return types.every(isMultipart) || !sources.includes('body');
}

function isMultipart(type: string): boolean {
  return type.toLowerCase().startsWith('multipart/');
}
