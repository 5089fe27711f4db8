name: Something does not work
description: Tell us what you did, and what mindfs finds on your machine.
body:
  - type: textarea
    id: steps
    attributes:
      label: What did you do, and what happened?
      description: Give the commands or name the app. Add the line from `.mindfs/errors` if there is one; it may hold titles.
    validations:
      required: true
  - type: textarea
    id: doctor
    attributes:
      label: The output of `mindfs doctor --json`
      description: >-
        It names your system, the back end and the versions, and holds no title or note.
        It does give the paths of your library and state folder, and the file name of any map that it cannot read or write.
      render: json
    validations:
      required: true
