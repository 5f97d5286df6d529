import timers from '@sinonjs/fake-timers';

timers.install({ toNotFake: ['nextTick'] });
const { Broker } = await import('leveret');

const broker = new Broker();
broker.declareQueue('jobs');
broker.sendToQueue('jobs', 'one');
broker.consume('jobs', () => new Promise(() => {}));
await broker.idle({ timeout: 32 }).catch((error) => console.log(error.message));
