import { Broker } from 'leveret';
import { intercept } from 'leveret/node';

intercept(new Broker());
