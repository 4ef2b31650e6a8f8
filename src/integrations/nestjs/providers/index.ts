export { isUnderConstruction, providerTools } from './discovery';
export { extraSources } from './extra-sources';
