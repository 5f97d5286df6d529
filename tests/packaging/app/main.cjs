require('./scenario.js');

scenario(require('leveret')).then(console.log);
