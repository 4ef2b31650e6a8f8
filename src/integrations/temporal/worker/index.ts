export { toolhostActivities } from './activities';
