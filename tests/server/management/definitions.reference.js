import { onRabbitMQ } from './fixtures.js';
import { restrictions } from './restrictions.js';

restrictions(onRabbitMQ);
