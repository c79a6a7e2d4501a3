# Opens a pull request that writes live values into the source. Copy it to .github/workflows/, and see docs/codify.md
# for the variables, the environment and the role.
name: Setpoint codify

on:
  workflow_dispatch:
    inputs:
      subject:
        description: An alert's id, a finding's id or an address
        required: true

permissions:
  contents: write
  id-token: write
  pull-requests: write

jobs:
  codify:
    runs-on: ubuntu-latest
    environment: setpoint-codify
    env:
      SUBJECT: ${{ inputs.subject }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Setpoint
        env:
          SOURCE: ${{ vars.SETPOINT_GIT_URL }}
        run: |
          npm install --prefix "$RUNNER_TEMP/setpoint" "$SOURCE"
          echo "$RUNNER_TEMP/setpoint/node_modules/.bin" >> "$GITHUB_PATH"
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.SETPOINT_VIEW_ROLE }}
          aws-region: ${{ vars.SETPOINT_REGION }}
      - run: setpoint codify --source infra --write --json -- "$SUBJECT" > "$RUNNER_TEMP/codify.json"
      # Whoever changed the resource chose its values. They travel as a file, never through the shell, and are indented
      # so that Markdown takes them for code.
      - name: Describe it
        run: |
          jq --raw-output '
            def section(title; lines): if lines == [] then empty else title, "", (lines[] | "    " + gsub("[\r\n]"; " ")), "" end;
            section("Writes down the live values of:"; [env.SUBJECT]),
            section("Notes:"; .notes),
            section("To edit by hand:"; [.manual[] | "\(.where): \(.why)"])
          ' "$RUNNER_TEMP/codify.json" > "$RUNNER_TEMP/body.md"
          cat "$RUNNER_TEMP/body.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Open the pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if git diff --quiet; then
            echo "No file was edited. The summary says what is left to edit by hand, if anything."
            exit 0
          fi
          branch="codify/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
          git switch --create "$branch"
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com" \
            commit --all --message "Declare the live values of $SUBJECT"
          gh auth setup-git
          git push origin "$branch"
          gh pr create --head "$branch" --base "$GITHUB_REF_NAME" --fill --body-file "$RUNNER_TEMP/body.md"
