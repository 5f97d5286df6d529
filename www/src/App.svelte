<h1>Leveret</h1>
