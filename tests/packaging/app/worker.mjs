import * as leveret from './node_modules/leveret/pkg/dist/browser.js';
import './scenario.js';

scenario(leveret).then(postMessage);
