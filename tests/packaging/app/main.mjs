import * as leveret from 'leveret';
import './scenario.js';

scenario(leveret).then(console.log);
