import { onRabbitMQ } from './management/fixtures.js';
import { migrating } from './migrating.js';

migrating(onRabbitMQ);
