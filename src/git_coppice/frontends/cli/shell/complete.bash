_coppice() {
    local word last='' words=()
    # Bash splits REPO:NAME at the colon, and replaces only what follows that.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        if [[ $last && ($word == : || $last == *:) && $COMP_LINE == *"$last$word"* ]]; then
            last+=$word
            words[${#words[@]} - 1]=$last
        else
            last=$word
            words+=("$last")
        fi
    done
    local stays=''
    [[ $last == *:* && $COMP_WORDBREAKS == *:* ]] && stays=${last%:*}:
    COMPREPLY=()
    while IFS= read -r word; do
        COMPREPLY+=("$(printf %q "${word#"$stays"}")")
    done < <(command coppice complete -- "${words[@]}" 2>/dev/null)
}
complete -o default -F _coppice coppice
