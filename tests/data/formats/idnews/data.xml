<?xml version="1.0" encoding="UTF-8"?>
<data>
<sentence id="1">
<phrase type="np-sbj" id="1" ne="PERSON">Sari\NNP</phrase><phrase type="other">menjual\VB sepeda\NN</phrase><phrase type="np" id="2" ne="OTHER" coref="1">nya.\PRP</phrase>
</sentence>
<sentence id="2">
<phrase type="np-sbj" id="3" ne="PERSON|OTHER" coref="1">Sari\NNP Dewi\NNP</phrase><phrase type="other">pergi.\VB</phrase>
</sentence>
</data>
