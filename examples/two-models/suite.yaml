# Could the 135M model replace the 360M one? README.md shows how to start the two servers.
suite: two-models

variants:
  - name: smollm2-360M
    agent:
      llm:
        url: http://127.0.0.1:8360/v1
        model: smollm2-360M
        system: Answer with one word.
        temperature: 0.7
        max_tokens: 12
  - name: smollm2-135M
    agent:
      llm:
        url: http://127.0.0.1:8135/v1
        model: smollm2-135M
        system: Answer with one word.
        temperature: 0.7
        max_tokens: 12
baseline: smollm2-360M

repeats: {min: 2, max: 8}
concurrency: 2

cases:
  - id: capital-france
    input: What is the capital of France?
    checks: [{regex: '^\W*Paris\W*$', ignore_case: true}]
  - id: capital-japan
    input: What is the capital of Japan?
    checks: [{regex: '^\W*Tokyo\W*$', ignore_case: true}]
  - id: capital-egypt
    input: What is the capital of Egypt?
    checks: [{regex: '^\W*Cairo\W*$', ignore_case: true}]
  - id: capital-canada
    input: What is the capital of Canada?
    checks: [{regex: '^\W*Ottawa\W*$', ignore_case: true}]
  - id: capital-kenya
    input: What is the capital of Kenya?
    checks: [{regex: '^\W*Nairobi\W*$', ignore_case: true}]
  - id: capital-peru
    input: What is the capital of Peru?
    checks: [{regex: '^\W*Lima\W*$', ignore_case: true}]
  - id: country-eiffel
    input: In which country is the Eiffel Tower?
    checks: [{regex: '^\W*France\W*$', ignore_case: true}]
  - id: country-taj-mahal
    input: In which country is the Taj Mahal?
    checks: [{regex: '^\W*India\W*$', ignore_case: true}]
  - id: language-brazil
    input: Which language is spoken in Brazil?
    checks: [{regex: '^\W*Portuguese\W*$', ignore_case: true}]
  - id: largest-ocean
    input: Which ocean is the largest?
    checks: [{regex: '^\W*Pacific\W*$', ignore_case: true}]
  - id: red-planet
    input: Which planet is called the red planet?
    checks: [{regex: '^\W*Mars\W*$', ignore_case: true}]
  - id: largest-planet
    input: Which planet is the largest?
    checks: [{regex: '^\W*Jupiter\W*$', ignore_case: true}]
  - id: ringed-planet
    input: Which planet is famous for its rings?
    checks: [{regex: '^\W*Saturn\W*$', ignore_case: true}]
  - id: symbol-au
    input: Which metal has the symbol Au?
    checks: [{regex: '^\W*gold\W*$', ignore_case: true}]
  - id: symbol-fe
    input: Which metal has the symbol Fe?
    checks: [{regex: '^\W*iron\W*$', ignore_case: true}]
  - id: pumps-blood
    input: Which organ pumps blood?
    checks: [{regex: '^\W*heart\W*$', ignore_case: true}]
  - id: frozen-water
    input: What is frozen water called?
    checks: [{regex: '^\W*ice\W*$', ignore_case: true}]
  - id: bees-make
    input: What sweet food do bees make?
    checks: [{regex: '^\W*honey\W*$', ignore_case: true}]
  - id: banana-colour
    input: What colour is a ripe banana?
    checks: [{regex: '^\W*yellow\W*$', ignore_case: true}]
  - id: tallest-animal
    input: Which animal is the tallest?
    checks: [{regex: '^\W*giraffe\W*$', ignore_case: true}]
  - id: opposite-hot
    input: What is the opposite of hot?
    checks: [{regex: '^\W*cold\W*$', ignore_case: true}]
  - id: opposite-up
    input: What is the opposite of up?
    checks: [{regex: '^\W*down\W*$', ignore_case: true}]
  - id: opposite-early
    input: What is the opposite of early?
    checks: [{regex: '^\W*late\W*$', ignore_case: true}]
  - id: plural-mouse
    input: What is the plural of mouse?
    checks: [{regex: '^\W*mice\W*$', ignore_case: true}]
  - id: plural-child
    input: What is the plural of child?
    checks: [{regex: '^\W*children\W*$', ignore_case: true}]
  - id: past-go
    input: What is the past tense of go?
    checks: [{regex: '^\W*went\W*$', ignore_case: true}]
  - id: after-monday
    input: Which day comes after Monday?
    checks: [{regex: '^\W*Tuesday\W*$', ignore_case: true}]
  - id: after-march
    input: Which month comes after March?
    checks: [{regex: '^\W*April\W*$', ignore_case: true}]
  - id: baby-cat
    input: What is a baby cat called?
    checks: [{regex: '^\W*kitten\W*$', ignore_case: true}]
  - id: baby-dog
    input: What is a baby dog called?
    checks: [{regex: '^\W*puppy\W*$', ignore_case: true}]
