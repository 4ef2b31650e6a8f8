export { fromAxiosResponse } from './axios';
export { isResponse, readResponse } from './fetch';
export { EMITTER_KEYS, isEmitter, isHandle } from './handles';
export { unwrapped } from './mikro-orm';
export { isPrismaNull } from './prisma';
export { isQuery } from './queries';
export { hasAppClass, ormOf, storedValue, withoutInternals } from './records';
export { isObservable, lastValueOf } from './rxjs';
export { isLazyRelation, loadedKeyOf, parseStorageKey } from './typeorm';
