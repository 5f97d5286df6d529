// Which RabbitMQ the suite holds the broker to: the one at RABBITMQ_URL, or the one that LEVERET_RABBITMQ names.
import { versionAt } from './targets.js';

/** The patch of each release that Leveret follows. */
const FOLLOWED = { 3.13: '3.13.7', 4.2: '4.2.9', 4.3: '4.3.5' };

const { RABBITMQ_URL, LEVERET_RABBITMQ = '4.2' } = process.env;

export const VERSION = RABBITMQ_URL ? await versionAt(RABBITMQ_URL) : FOLLOWED[LEVERET_RABBITMQ];
export const RELEASE = VERSION.split('.', 2).join('.');

/** Whether the broker is that version or a later one. */
export const since = (version) => VERSION.localeCompare(version, 'en', { numeric: true }) >= 0;

/** The value for this release. One that is left out is as the release before it. */
export const byRelease = (values) => values[Object.keys(values).findLast(since)];
